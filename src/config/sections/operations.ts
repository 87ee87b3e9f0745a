export const operationSections = {};
