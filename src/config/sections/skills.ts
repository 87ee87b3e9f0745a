export const skillSections = {};
