"""nt4_server.py PORT FOLDER: WPILib's NetworkTables server on loopback, which prints each value that it is sent."""

import json
import sys
import time

import ntcore

server = ntcore.NetworkTableInstance.create()
server.startServer(f"{sys.argv[2]}/networktables.json", "127.0.0.1", 0, int(sys.argv[1]))
everything = ntcore.MultiSubscriber(server, ["/"], ntcore.PubSubOptions(sendAll=True, keepDuplicates=True))
poller = ntcore.NetworkTableListenerPoller(server)
poller.addListener(everything, ntcore.EventFlags.kValueRemote)
while True:
    time.sleep(0.02)
    for event in poller.readQueue():
        topic, value = event.data.topic, event.data.value
        # The stamp on the machine's monotonic clock, whatever the server's own may be.
        t_us = value.time() - ntcore._now() + time.monotonic_ns() // 1000
        print(json.dumps({"topic": topic.getName(), "value": value.value(), "t_us": t_us}), flush=True)
