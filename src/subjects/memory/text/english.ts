const wordSet = (words: string): Set<string> => new Set(words.split(/\s+/));

export const STOP_WORDS: Set<string> = wordSet(`a about after again all also am an and any are as at be because been
before being both but by can could d did didn do does doesn doing don done during each for from had has have having he
her here hers herself him himself his how i if in into is isn it its itself just kind likely ll m many me might more
most much my myself no nor not of off on once only or other our ours out over re s she should so some such t than that
the their theirs them themselves then there these they this those through to too up us ve very was wasn we were what
when where which while who whom whose why will with would you your yours`);

/** Each group is a word and its irregular forms. */
const IRREGULAR = new Map(
  `become became,begin began begun,break broke broken,bring brought,build built,buy bought,catch caught,child children,
choose chose chosen,come came,deal dealt,draw drew drawn,drink drank,drive drove driven,eat ate eaten,fall fell fallen,
feed fed,feel felt,fight fought,find found,fly flew flown,foot feet,forget forgot forgotten,freeze froze frozen,
get got gotten,give gave given,go went gone goes going,grow grew grown,hang hung,hear heard,hide hid hidden,hold held,
id ids,index indices,keep kept,know knew known,lead led,leave left,lose lost,make made,man men,mean meant,meet met,
overwrite overwrote overwritten,pay paid,person people,rebuild rebuilt,rewrite rewrote rewritten,ride rode ridden,
run ran,say said,see saw seen,seek sought,sell sold,send sent,shoot shot,show shown,sing sang sung,sit sat,sleep slept,
speak spoke spoken,spend spent,stand stood,steal stole stolen,stick stuck,swim swam,take took taken,teach taught,
tell told,think thought,throw threw thrown,understand understood,wake woke,wear wore worn,win won,
woman women,write wrote written`
    .split(/,\s*/)
    .map((group) => group.split(" "))
    .flatMap(([base = "", ...forms]) => forms.map((form) => [form, base] as const)),
);

/** One syllable that a final e would change, as in plan and plane. */
const SHORT = "^[^aeiouy]*[aeiouy][^aeiouywx]";
/** Less than this is too little of a word to keep its meaning: comment is not com with an ending. */
const TWO_SYLLABLES = "(?<=(?:[aeiouy][^aeiou].*){2})";
const DERIVED = new RegExp(
  `${TWO_SYLLABLES}(?:ation|ator|ate?|ity|ive|ance|ence|ment|ent|ant|able|ical|ic|ist|al|er|iz)$`,
);

/** Applied in order. */
const ENDINGS: [RegExp, string][] = [
  [/(?<=..)ie[sd]$/, "y"],
  [/(?<=..[^s])s$/, ""],
  [new RegExp(`(?<=${SHORT})(?:ing|ed)$`), "e"],
  [/(?<=[aeiouy].*)(?<=...)(?:ing|(?<!e)ed)$/, ""],
  [/(?<=....)(?:ly|ness|ful|ship|hood)$/, ""],
  [/(?<=....)i[sz](?:ation|er|e)?$/, "iz"],
  [DERIVED, ""],
  [DERIVED, ""],
  [/(?<=...[st])(?:ion|or)$/, ""],
  [new RegExp(`(?<=...)(?<!${SHORT})e$`), ""],
  [/(?<=..[iu])s$/, ""],
  [/(?<=...)y$/, "i"],
  [/(?<=..)([^aeiou])\1$/, "$1"],
];

const REMEMBERED = 20_000;
const stems = new Map<string, string>();

/** What the forms of a lower-case English word have in common. Any other word is left as it is. */
export function stem(word: string): string {
  let stemmed = stems.get(word);
  if (stemmed === undefined) {
    if (!/^[a-z]{2,30}$/.test(word)) return word;
    stemmed = ENDINGS.reduce((rest, [ending, left]) => rest.replace(ending, left), IRREGULAR.get(word) ?? word);
    if (stems.size === REMEMBERED) stems.clear();
    stems.set(word, stemmed);
  }
  return stemmed;
}
