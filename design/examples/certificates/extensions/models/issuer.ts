// Issues a pretend certificate for a host. It fails for hosts whose name starts with "new",
// until the file `dns-ready` exists in the repository.
import { z } from "npm:zod@4";

const Certificate = z.object({
  host: z.string(),
  serial: z.number(),
  privateKey: z.string().meta({ sensitive: true }),
});

export const model = {
  type: "@example/issuer",
  version: "2027.01.01.1",
  globalArguments: z.object({ apiToken: z.string().meta({ sensitive: true }) }),
  resources: {
    certificate: { schema: Certificate, lifetime: "90d", garbageCollection: 3 },
  },
  methods: {
    issue: {
      description: "Issue a certificate for one host",
      arguments: z.object({ host: z.string() }),
      async execute({ host }, context) {
        context.logger.info("Asking for {host} with {token}", {
          host,
          token: context.globalArgs.apiToken,
        });
        const ready = await Deno.stat(`${context.repoDir}/dns-ready`).catch(() => null);
        if (host.startsWith("new") && !ready) throw new Error(`${host} does not resolve`);

        const last = await context.readResource(host);
        const certificate = await context.writeResource("certificate", host, {
          host,
          serial: (last?.serial ?? 0) + 1,
          privateKey: crypto.randomUUID(),
        });
        return { dataHandles: [certificate] };
      },
    },
  },
};
