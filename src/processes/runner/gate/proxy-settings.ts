const OWN_LOOPBACK = "localhost,127.0.0.1,::1,0.0.0.0,.localhost";

/** Update checks and telemetry would each put a host to the operator that the work does not need. */
const NO_CALLING_HOME = {
  npm_config_update_notifier: "false",
  NO_UPDATE_NOTIFIER: "1",
  PIP_DISABLE_PIP_VERSION_CHECK: "1",
  DO_NOT_TRACK: "1",
  CHECKPOINT_DISABLE: "1",
  NEXT_TELEMETRY_DISABLED: "1",
  DOTNET_CLI_TELEMETRY_OPTOUT: "1",
  YARN_ENABLE_TELEMETRY: "0",
  COREPACK_DEFAULT_TO_LATEST: "0",
};

/** The variables that send a sandbox's programs to the proxy on this port of its loopback. */
export function proxyEnv(port: number): Record<string, string> {
  const url = `http://127.0.0.1:${port}`;
  const usual = Object.entries({ http_proxy: url, https_proxy: url, no_proxy: OWN_LOOPBACK });
  const shouted = usual.map(([name, value]) => [name.toUpperCase(), value]);
  const java = ["http", "https"].map((scheme) => `-D${scheme}.proxyHost=127.0.0.1 -D${scheme}.proxyPort=${port}`);
  return {
    ...Object.fromEntries([...usual, ...shouted]),
    YARN_HTTP_PROXY: url,
    YARN_HTTPS_PROXY: url,
    // Maven from 3.9 heeds Java's settings only when told to.
    JAVA_TOOL_OPTIONS: `${java.join(" ")} -Daether.connector.http.useSystemProperties=true`,
    ...NO_CALLING_HOME,
  };
}
