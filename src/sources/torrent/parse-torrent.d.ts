export interface ParsedFile {
  name: string;
  offset: number;
  length: number;
}

export interface ParsedMagnet {
  infoHash: string;
  announce: string[];
  urlList: string[];
  peerAddresses?: string[];
}

export interface ParsedTorrent extends ParsedMagnet {
  private?: boolean;
  files: ParsedFile[];
  length: number;
  pieceLength: number;
  /** The SHA-1 of each, in hex. */
  pieces: string[];
}

export default function parseTorrent(file: Uint8Array): Promise<ParsedTorrent>;
export default function parseTorrent(magnet: string): Promise<ParsedMagnet>;
