// For LD_PRELOAD: answers V4L2's ioctls on a pseudo-terminal, which makes it a camera that camera.py drives.
//
// The terminal's size is the frame's, and each `Exposure` written to it is a frame. Hanging up unplugs the camera.

#define _GNU_SOURCE

#include <errno.h>
#include <linux/videodev2.h>
#include <stdarg.h>
#include <stdint.h>
#include <string.h>
#include <sys/ioctl.h>
#include <sys/mman.h>
#include <sys/syscall.h>
#include <unistd.h>
#include <wchar.h>

enum { BUFFERS = 32, SPOT_SIDE = 3, SPOT_TOP = 10 };
// Two pixels, with a Y of 16 and a U and V of 140.
static const wchar_t DIM_RED = 0x8c108c10;

typedef struct {
  uint32_t sequence;
  uint16_t spot_left;
  uint16_t is_damaged;
} Exposure;

typedef struct {
  unsigned left, top, width, height;
  uint8_t value;
} Box;

// What stands still in each frame, dimmer than the spot: five markers and a plate, which camera.py knows too, and a
// dumbbell with a hole.
static const Box SCENERY[] = {{3, 17, 1, 1, 120}, {19, 18, 1, 1, 120},  {8, 23, 1, 1, 120}, {22, 28, 1, 1, 120},
                              {4, 29, 1, 1, 120}, {27, 18, 14, 10, 90}, {45, 19, 7, 7, 60}, {52, 22, 2, 1, 50},
                              {54, 19, 7, 7, 60}, {48, 22, 1, 1, 16}};

// The camera whose buffer is about to be mapped.
static int queried_fd = -1;
// The buffers of the one camera that streams.
static uint8_t* pixels[BUFFERS];
static unsigned queue[BUFFERS], queued, dequeued;

static int fail(int error) {
  errno = error;
  return -1;
}

static void paint(uint8_t* frame, unsigned stride, Box box) {
  for (unsigned y = box.top; y < box.top + box.height; y++) {
    for (unsigned x = box.left; x < box.left + box.width; x++) frame[y * stride + 2 * x] = box.value;
  }
}

static int dequeue(int fd, const struct v4l2_pix_format* format, struct v4l2_buffer* buffer) {
  Exposure exposure;
  int waiting;
  // The terminal may pass on half an exposure.
  if (ioctl(fd, FIONREAD, &waiting) == 0 && waiting < (int)sizeof exposure) return fail(EAGAIN);
  if (queued == dequeued) return fail(EINVAL);
  if (read(fd, &exposure, sizeof exposure) != sizeof exposure) return fail(ENODEV);
  buffer->index = queue[dequeued++ % BUFFERS];
  buffer->sequence = exposure.sequence;
  buffer->flags = exposure.is_damaged ? V4L2_BUF_FLAG_ERROR : 0;
  buffer->bytesused = format->sizeimage;

  uint8_t* frame = pixels[buffer->index];
  wmemset((wchar_t*)frame, DIM_RED, format->sizeimage / sizeof(wchar_t));
  for (unsigned i = 0; i < sizeof SCENERY / sizeof *SCENERY; i++) paint(frame, format->bytesperline, SCENERY[i]);
  paint(frame, format->bytesperline, (Box){exposure.spot_left, SPOT_TOP, SPOT_SIDE, SPOT_SIDE, 235});
  return 0;
}

static int answer(int fd, unsigned request, void* argument) {
  struct winsize size;
  if (ioctl(fd, TIOCGWINSZ, &size) != 0) return fail(errno == EIO ? ENODEV : errno);
  const struct v4l2_pix_format format = {
      .width = size.ws_col,
      .height = size.ws_row,
      .pixelformat = V4L2_PIX_FMT_YUYV,
      .bytesperline = 2 * size.ws_col,
      .sizeimage = 2 * size.ws_col * size.ws_row,
  };
  const int takes_user_pointers = size.ws_xpixel;
  struct v4l2_buffer* buffer = argument;

  switch (request) {
    case VIDIOC_QUERYCAP:
      *(struct v4l2_capability*)argument =
          (struct v4l2_capability){.card = "stand-in", .capabilities = V4L2_CAP_VIDEO_CAPTURE | V4L2_CAP_STREAMING};
      return 0;
    case VIDIOC_ENUM_FMT:
      ((struct v4l2_fmtdesc*)argument)->pixelformat = format.pixelformat;
      return ((struct v4l2_fmtdesc*)argument)->index == 0 ? 0 : fail(EINVAL);
    case VIDIOC_G_FMT:
    case VIDIOC_S_FMT:
      ((struct v4l2_format*)argument)->fmt.pix = format;
      return 0;
    case VIDIOC_REQBUFS: {
      const struct v4l2_requestbuffers* wanted = argument;
      if (wanted->count > BUFFERS || (wanted->memory == V4L2_MEMORY_USERPTR && !takes_user_pointers)) break;
      queued = dequeued = 0;
      return 0;
    }
    case VIDIOC_QUERYBUF:
      buffer->m.offset = buffer->index * getpagesize();
      buffer->length = format.sizeimage;
      queried_fd = fd;
      return 0;
    case VIDIOC_QBUF:
      if (buffer->memory == V4L2_MEMORY_USERPTR) pixels[buffer->index] = (uint8_t*)buffer->m.userptr;
      queue[queued++ % BUFFERS] = buffer->index;
      return 0;
    case VIDIOC_DQBUF:
      return dequeue(fd, &format, buffer);
    case VIDIOC_STREAMON:
    case VIDIOC_STREAMOFF:
      return 0;
  }
  return fail(EINVAL);
}

int ioctl(int fd, unsigned long request, ...) {
  va_list arguments;
  va_start(arguments, request);
  void* argument = va_arg(arguments, void*);
  va_end(arguments);
  return _IOC_TYPE(request) == 'V' ? answer(fd, request, argument) : syscall(SYS_ioctl, fd, request, argument);
}

void* mmap64(void* address, size_t length, int protection, int flags, int fd, off64_t offset) {
  if (fd < 0 || fd != queried_fd) return mmap(address, length, protection, flags, fd, offset);
  queried_fd = -1;
  return pixels[offset / getpagesize()] =
             mmap(NULL, length, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
}
