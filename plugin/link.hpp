// The frames on the socket. ricci_planner_ros/ros/plugin/link.py says what each kind holds.

#pragma once

#include <sys/socket.h>

#include <cerrno>
#include <cstdint>
#include <string>
#include <vector>

namespace ricci_planner_ros
{

enum class Kind : uint32_t { HANDOVER, SETUP, ACTIVE, COSTMAP, REQUEST, ANSWER };

struct Frame
{
  Kind kind;
  std::vector<double> numbers = {};
  std::string bytes = {};
  uint32_t id = 0;
};

// Moves a whole buffer by send or recv.
template<typename Call>
bool whole(Call call, int socket, const void * data, size_t size)
{
  for (size_t done = 0; done < size; ) {
    auto * rest = static_cast<char *>(const_cast<void *>(data)) + done;
    const auto count = call(socket, rest, size - done, MSG_NOSIGNAL);
    if (count == 0 || (count < 0 && errno != EINTR)) {return false;}
    done += count > 0 ? count : 0;
  }
  return true;
}

inline bool write(int socket, const Frame & frame)
{
  const uint32_t head[] = {
    uint32_t(frame.kind), frame.id, uint32_t(frame.numbers.size()), uint32_t(frame.bytes.size())};
  return whole(send, socket, head, sizeof(head)) &&
         whole(send, socket, frame.numbers.data(), sizeof(double) * head[2]) &&
         whole(send, socket, frame.bytes.data(), head[3]);
}

inline bool read(int socket, Frame & frame)
{
  uint32_t head[4] = {};
  if (!whole(recv, socket, head, sizeof(head))) {return false;}
  frame = {Kind(head[0]), std::vector<double>(head[2]), std::string(head[3], '\0'), head[1]};
  return whole(recv, socket, frame.numbers.data(), sizeof(double) * head[2]) &&
         whole(recv, socket, frame.bytes.data(), head[3]);
}

}  // namespace ricci_planner_ros
