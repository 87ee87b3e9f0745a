// Stands in for the types of highlight.js, which would bring a browser's globals into every file. Only lowlight uses it.
export type LanguageFn = (highlighter: never) => unknown;
