export const DOWNLOAD_COMMANDS = {};
