export const herdrSections = {};
