// Prints each frame's number and the centroid of its largest object. It asks for packed frames, so that a
// crowd costs it no parsing.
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
  static const char request[] = "{\"cmd\":\"subscribe\",\"fields\":[],\"encoding\":\"packed\"}\n";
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

// A column of type "<f8" in one record. Each type's name ends in its size.
static double real(const cJSON* frame, const char* record, const char* name) {
  const cJSON* column;
  cJSON_ArrayForEach(column, cJSON_GetObjectItem(frame, "columns")) {
    if (strcmp(cJSON_GetArrayItem(column, 0)->valuestring, name) == 0) break;
    record += atoi(cJSON_GetArrayItem(column, 1)->valuestring + 2);
  }
  // Records have no padding, so the value may not be aligned.
  double value;
  memcpy(&value, record, sizeof value);
  return value;
}

// The records follow the frame's line, largest first.
static void print_frame(const cJSON* frame, FILE* daemon) {
  size_t bytes = (size_t)number(frame, "attached");
  char* records = malloc(bytes);
  if (bytes == 0) {
    printf("%.0f none\n", number(frame, "seq"));
  } else if (records && fread(records, bytes, 1, daemon) == 1) {
    printf("%.0f %.3f %.3f\n", number(frame, "seq"), real(frame, records, "x"), real(frame, records, "y"));
  }
  fflush(stdout);
  free(records);
}

int main(int argc, char** argv) {
  FILE* daemon = subscribe(argc > 1 ? argv[1] : "/run/centroidd/centroidd.sock");
  char* line = NULL;
  size_t capacity = 0;
  while (getline(&line, &capacity, daemon) > 0) {
    cJSON* message = cJSON_Parse(line);
    const char* type = cJSON_GetStringValue(cJSON_GetObjectItem(message, "type"));
    if (type && strcmp(type, "frame") == 0) print_frame(message, daemon);
    cJSON_Delete(message);
  }
  free(line);
  fputs("the daemon closed the connection\n", stderr);
  return 1;
}
