export const memorySections = {};
