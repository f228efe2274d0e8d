"""usage: libtorrent-seeders.py TORRENT PEERS. Seeds on loopback until its input ends, and prints the ports as JSON.

PEERS is a JSON list of {directory, chokes, plain, bytesPerSecond}.
"""

import json
import os
import sys
import time

import libtorrent as lt

OFFLINE = {
    "listen_interfaces": "127.0.0.1:0",
    "outgoing_interfaces": "127.0.0.1",
    "enable_dht": False,
    "dht_bootstrap_nodes": "",
    "enable_lsd": False,
    "enable_upnp": False,
    "enable_natpmp": False,
    "allow_multiple_connections_per_ip": True,
}


def start(torrent, directory, chokes=False, plain=False, bytesPerSecond=0):
    settings = dict(OFFLINE)
    if chokes:
        settings.update(unchoke_slots_limit=0, num_optimistic_unchoke_slots=0)
    if plain:
        settings.update(in_enc_policy=int(lt.enc_policy.disabled))
    session = lt.session(settings)
    # Peers on loopback are otherwise never choked.
    local = session.get_peer_class(lt.session.local_peer_class_id)
    session.set_peer_class(lt.session.local_peer_class_id, {**local, "ignore_unchoke_slots": False})
    params = lt.add_torrent_params()
    params.ti = torrent
    params.save_path = directory
    params.upload_limit = bytesPerSecond
    # Without a check of its own, so that it can be made to lie.
    params.flags = lt.torrent_flags.override_trackers | lt.torrent_flags.no_verify_files
    params.have_pieces = [True] * torrent.num_pieces()
    handle = session.add_torrent(params)
    while not (handle.status().is_seeding and session.listen_port()):
        time.sleep(0.01)
    return session


sessions = [start(lt.torrent_info(sys.argv[1]), **peer) for peer in json.loads(sys.argv[2])]
# In one write, since the reader hangs up after the first.
os.write(sys.stdout.fileno(), json.dumps([session.listen_port() for session in sessions]).encode())
sys.stdin.read()
