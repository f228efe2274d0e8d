// Disks that are mounted in a namespace which ends with the command.

import { execute, hasProgram } from "./sandbox.ts";

export const inNamespace = (script) => ["unshare", "-rm", "sh", "-ec", script, "sh"];
export const CAN_MOUNT = hasProgram("unshare") && (await execute(inNamespace("mount -t tmpfs none /tmp"))).code === 0;

/** The folder is on a disk of that size while the command runs, and keeps what the command left there. */
export const onSmallDisk = (folder, bytes) =>
  inNamespace(`
    mv ${folder} before; mkdir ${folder}; mount -t tmpfs -o size=${Math.floor(bytes)} none ${folder}
    cp -a before/. ${folder}; rm -r before
    code=0; "$@" || code=$?
    cp -a ${folder} after; umount ${folder}; rmdir ${folder}; mv after ${folder}
    exit $code`);
