export const gatewaySections = {};
