// bare_relay PORT ENCODING --socket PATH: the least that any bridge must do. It sends a datagram for each frame,
// unread.

#include <arpa/inet.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/socket.h>
#include <sys/un.h>
#include <unistd.h>

int main(int count, char** words) {
  static const char subscribe[] = "{\"cmd\":\"subscribe\",\"encoding\":\"%s\",\"fields\":[]}\n";
  static char frame[1 << 16];
  if (count < 5) return 2;
  struct sockaddr_in peer = {AF_INET, htons(atoi(words[1])), {htonl(INADDR_LOOPBACK)}};
  struct sockaddr_un path = {AF_UNIX};
  snprintf(path.sun_path, sizeof path.sun_path, "%s", words[4]);
  int in = socket(AF_UNIX, SOCK_STREAM, 0), out = socket(AF_INET, SOCK_DGRAM, 0);
  if (connect(in, (struct sockaddr*)&path, sizeof path) || dprintf(in, subscribe, words[2]) < 0) return 1;
  while (read(in, frame, sizeof frame) > 0) sendto(out, frame, 100, 0, (struct sockaddr*)&peer, sizeof peer);
}
