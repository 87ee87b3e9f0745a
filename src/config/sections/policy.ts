import { z } from "zod";

export const HostPattern = z
  .string()
  .toLowerCase()
  .regex(
    /^((\*\.)?[a-z0-9_-]+(\.[a-z0-9_-]+)*|\[[0-9a-f:.]+\])(:\d{1,5})?$/,
    'expected a host such as "example.com", "*.example.com" or "example.com:8443", not a URL',
  );

export const policySections = {
  gate: z
    .strictObject({
      allow_hosts: z
        .array(HostPattern)
        .default([])
        .describe("Hosts that agents reach without asking: `example.com`, `*.example.com` or `example.com:8443`"),
    })
    .prefault({}),
};
