import { z } from "zod";

const HOST = /^((\*\.)?[a-z0-9_-]+(\.[a-z0-9_-]+)*|\[[0-9a-f:.]+\])(:\d{1,5})?$/;
const Range = z.union([z.cidrv4(), z.cidrv6()]);

export const HostPattern = z
  .string()
  .toLowerCase()
  .refine(
    (text) => HOST.test(text) || Range.safeParse(text).success,
    'expected a host such as "example.com", "*.example.com", "example.com:8443" or "10.1.0.0/16", not a URL',
  );

export const policySections = {
  gate: z
    .strictObject({
      allow_hosts: z
        .array(HostPattern)
        .default([])
        .describe("Hosts that agents reach without asking: `example.com`, `*.example.com:8443` or `10.1.0.0/16`"),
    })
    .prefault({}),
};
