// For LD_PRELOAD, ahead of tests/soak/camera.c: gives its camera a webcam's controls.
//
// As on a real one, the exposure time is inactive and refused under the automatic mode, and values snap to a step.

#define _GNU_SOURCE

#include <dlfcn.h>
#include <errno.h>
#include <linux/videodev2.h>
#include <stdarg.h>
#include <stdio.h>
#include <sys/ioctl.h>

enum { WHITE_BALANCE, GAIN, MODE, EXPOSURE, CONTROLS };

// In order of id.
static struct {
  unsigned id, type;
  const char* name;
  int minimum, maximum, step, usual, value;
} controls[CONTROLS] = {
    {V4L2_CID_AUTO_WHITE_BALANCE, V4L2_CTRL_TYPE_BOOLEAN, "White Balance, Automatic", 0, 1, 1, 1, 1},
    {V4L2_CID_GAIN, V4L2_CTRL_TYPE_INTEGER, "Gain", 0, 100, 5, 10, 10},
    {V4L2_CID_EXPOSURE_AUTO, V4L2_CTRL_TYPE_MENU, "Auto Exposure", 0, 3, 1, 3, 3},
    {V4L2_CID_EXPOSURE_ABSOLUTE, V4L2_CTRL_TYPE_INTEGER, "Exposure Time, Absolute", 1, 5000, 1, 156, 156},
};

static int fail(int error) {
  errno = error;
  return -1;
}

static int is_inactive(int index) { return index == EXPOSURE && controls[MODE].value != V4L2_EXPOSURE_MANUAL; }

static int describe(struct v4l2_query_ext_ctrl* query) {
  const unsigned id = query->id & V4L2_CTRL_ID_MASK, wants_next = query->id & V4L2_CTRL_FLAG_NEXT_CTRL;
  for (int index = 0; index < CONTROLS; index++) {
    if (wants_next ? controls[index].id <= id : controls[index].id != id) continue;
    *query = (struct v4l2_query_ext_ctrl){
        .id = controls[index].id,
        .type = controls[index].type,
        .minimum = controls[index].minimum,
        .maximum = controls[index].maximum,
        .step = controls[index].step,
        .default_value = controls[index].usual,
        .flags = is_inactive(index) ? V4L2_CTRL_FLAG_INACTIVE : 0,
    };
    snprintf(query->name, sizeof query->name, "%s", controls[index].name);
    return 0;
  }
  return fail(EINVAL);
}

static int name_entry(struct v4l2_querymenu* entry) {
  if (entry->index != V4L2_EXPOSURE_MANUAL && entry->index != V4L2_EXPOSURE_APERTURE_PRIORITY) return fail(EINVAL);
  const char* name = entry->index == V4L2_EXPOSURE_MANUAL ? "Manual Mode" : "Aperture Priority Mode";
  snprintf((char*)entry->name, sizeof entry->name, "%s", name);
  return 0;
}

static int exchange(struct v4l2_ext_control* control, int is_write) {
  for (int index = 0; index < CONTROLS; index++) {
    if (controls[index].id != control->id) continue;
    if (is_write && is_inactive(index)) return fail(EACCES);
    if (is_write) controls[index].value = control->value - control->value % controls[index].step;
    control->value = controls[index].value;
    return 0;
  }
  return fail(EINVAL);
}

int ioctl(int fd, unsigned long request, ...) {
  va_list arguments;
  va_start(arguments, request);
  void* argument = va_arg(arguments, void*);
  va_end(arguments);
  switch ((unsigned)request) {
    case VIDIOC_QUERY_EXT_CTRL:
      return describe(argument);
    case VIDIOC_QUERYMENU:
      return name_entry(argument);
    case VIDIOC_G_EXT_CTRLS:
    case VIDIOC_S_EXT_CTRLS:
      return exchange(((struct v4l2_ext_controls*)argument)->controls, (unsigned)request == VIDIOC_S_EXT_CTRLS);
  }
  int (*next)(int, unsigned long, ...) = dlsym(RTLD_NEXT, "ioctl");
  return next(fd, request, argument);
}
