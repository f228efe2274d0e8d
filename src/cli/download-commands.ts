export const DOWNLOAD_COMMANDS = {
  catalog: () => import("./commands/catalog.ts"),
  "catalog add": () => import("./commands/catalog-add.ts"),
  "catalog refresh": () => import("./commands/catalog-refresh.ts"),
  pull: () => import("./commands/pull.ts"),
};
