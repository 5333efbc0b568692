// Prints each frame's number and the centroid of its largest object.
//
//   cc largest.c -lcjson -o largest    # needs libcjson-dev, or cJSON built from its source
//   ./largest [SOCKET]

#include <cjson/cJSON.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/socket.h>
#include <sys/un.h>
#include <unistd.h>

static FILE* subscribe(const char* path) {
  static const char request[] = "{\"cmd\":\"subscribe\",\"fields\":[]}\n";
  struct sockaddr_un address = {.sun_family = AF_UNIX};
  snprintf(address.sun_path, sizeof address.sun_path, "%s", path);
  int daemon = socket(AF_UNIX, SOCK_STREAM, 0);
  if (daemon < 0 || connect(daemon, (struct sockaddr*)&address, sizeof address) < 0 ||
      send(daemon, request, strlen(request), MSG_NOSIGNAL) < 0) {
    perror(path);
    exit(1);
  }
  return fdopen(daemon, "r");
}

static double number(const cJSON* object, const char* name) { return cJSON_GetObjectItem(object, name)->valuedouble; }

static void print_frame(const cJSON* frame) {
  const cJSON* largest = cJSON_GetArrayItem(cJSON_GetObjectItem(frame, "objects"), 0);
  if (largest) {
    printf("%.0f %.3f %.3f\n", number(frame, "seq"), number(largest, "x"), number(largest, "y"));
  } else {
    printf("%.0f none\n", number(frame, "seq"));
  }
  fflush(stdout);
}

int main(int argc, char** argv) {
  FILE* daemon = subscribe(argc > 1 ? argv[1] : "/run/centroidd/centroidd.sock");
  char* line = NULL;
  size_t capacity = 0;
  while (getline(&line, &capacity, daemon) > 0) {
    cJSON* message = cJSON_Parse(line);
    const char* type = cJSON_GetStringValue(cJSON_GetObjectItem(message, "type"));
    if (type && strcmp(type, "frame") == 0) print_frame(message);
    cJSON_Delete(message);
  }
  free(line);
  fputs("the daemon closed the connection\n", stderr);
  return 1;
}
