/** A step that asks the operator. A question stops the agent at once, so it may play the step again when it is woken. */
export function askOnce(question) {
  const mark = `~/.cache/asked-${Bun.hash(question)}`;
  return `run: test -e ${mark} || { mkdir -p ~/.cache; touch ${mark}; colibri call operator.ask '${JSON.stringify({ question })}'; }`;
}
