export const gateSections = {};
