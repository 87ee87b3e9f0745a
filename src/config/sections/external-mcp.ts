export const externalMcpSections = {};
