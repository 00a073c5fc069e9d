// Keeps the Python planner running, and talks to it. It needs no ROS.

#pragma once

#include <poll.h>
#include <signal.h>
#include <spawn.h>
#include <sys/eventfd.h>
#include <sys/wait.h>
#include <unistd.h>

#include <condition_variable>
#include <cstring>
#include <functional>
#include <map>
#include <mutex>
#include <optional>
#include <set>
#include <thread>

#include "link.hpp"

namespace ricci_planner_ros
{

using namespace std::chrono_literals;
using Cancelled = std::function<bool ()>;

// The process is told the latest frame of each kind, and a restarted one is told them all again.
// One thread does all the reading and writing, so no caller ever waits on a stuck process.
class PlannerProcess
{
  using Clock = std::chrono::steady_clock;
  static constexpr auto SILENCE = 30s;  // after which a planner that was ready counts as hung
  static constexpr auto TIME_TO_SAVE = 30s;
  static constexpr auto RESTART_DELAY = 200ms;

public:
  PlannerProcess(std::vector<std::string> command, std::function<void(std::string)> warn)
  : command_(std::move(command)), warn_(std::move(warn)) {}

  // Returns once the planner has saved its memory and ended.
  ~PlannerProcess()
  {
    std::unique_lock lock(mutex_);
    stopping_ = true;
    eventfd_write(doorbell_, 1);
    lock.unlock();
    supervisor_.join();
    close(doorbell_);
  }

  // Returns once the planner is ready, or throws its reason for failing.
  void start(Frame setup)
  {
    tell(std::move(setup));
    std::unique_lock lock(mutex_);
    heard_.wait(lock, [this] {return patience_ > 0s || stopping_;});
    if (stopping_) {throw std::runtime_error(answer_->bytes);}
  }

  void tell(Frame frame)
  {
    std::lock_guard lock(mutex_);
    auto & last = latest_[frame.kind];
    if (!last || last->id != frame.id || last->numbers != frame.numbers ||
      last->bytes != frame.bytes)
    {
      unsent_.insert(frame.kind);
      last = std::make_shared<Frame>(std::move(frame));
      eventfd_write(doorbell_, 1);
    }
  }

  // There is no answer if `cancelled` came true, or none came in time.
  std::optional<Frame> ask(std::vector<double> numbers, const Cancelled & cancelled)
  {
    const auto began = Clock::now();
    const uint32_t id = ++requests_;
    tell({Kind::REQUEST, std::move(numbers), {}, id});
    do {
      std::unique_lock lock(mutex_);
      if (heard_.wait_for(lock, 5ms, [&] {return answer_ && answer_->id == id;})) {
        latest_.erase(Kind::REQUEST);
        return std::move(answer_);
      }
      if (Clock::now() - began > patience_) {break;}
    } while (!cancelled());
    tell({Kind::REQUEST, {}, {}, id});
    return std::nullopt;
  }

private:
  void supervise()
  {
    for (;; std::this_thread::sleep_for(RESTART_DELAY)) {
      int ends[2] = {-1, -1};
      const int error =
        socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, ends) ? errno : spawn(ends[1]);
      close(ends[1]);
      if (!error) {converse(ends[0]);}
      close(ends[0]);  // This is its cue to save and end, as it is if we are killed.
      const auto fate = command_[0] +
        (error ? std::string(" could not be started: ") + std::strerror(error) : reap());
      std::lock_guard lock(mutex_);
      if (patience_ == 0s) {
        answer_ = answer_.value_or(Frame{Kind::ANSWER, {}, fate});
        stopping_ = true;
        heard_.notify_all();
      }
      if (stopping_) {return;}
      warn_(fate + "; starting it again");
      for (const auto & [kind, frame] : latest_) {unsent_.insert(kind);}
    }
  }

  // Returns an errno. The child's standard input is the socket, and it inherits none of DDS's.
  // It has a process group of its own, so that Ctrl-C reaches it only through Nav2's shutdown.
  int spawn(int socket)
  {
    std::vector<char *> words(command_.size() + 1);
    for (size_t i = 0; i < command_.size(); ++i) {words[i] = command_[i].data();}
    posix_spawn_file_actions_t files;
    posix_spawn_file_actions_init(&files);
    posix_spawn_file_actions_adddup2(&files, socket, STDIN_FILENO);
    posix_spawn_file_actions_addclosefrom_np(&files, STDERR_FILENO + 1);
    posix_spawnattr_t attributes;
    posix_spawnattr_init(&attributes);
    posix_spawnattr_setflags(&attributes, POSIX_SPAWN_SETPGROUP);
    const int error = posix_spawn(&child_, words[0], &files, &attributes, words.data(), environ);
    posix_spawnattr_destroy(&attributes);
    posix_spawn_file_actions_destroy(&files);
    return error;
  }

  std::string reap()
  {
    int status = 0;
    for (const auto deadline = Clock::now() + TIME_TO_SAVE; !waitpid(child_, &status, WNOHANG); ) {
      if (Clock::now() > deadline) {kill(child_, SIGKILL);}
      std::this_thread::sleep_for(10ms);
    }
    return WIFSIGNALED(status) ? " was ended by signal " + std::to_string(WTERMSIG(status)) :
           " ended with status " + std::to_string(WEXITSTATUS(status));
  }

  void converse(int socket)
  {
    const timeval limit{SILENCE.count(), 0};
    for (int way : {SO_SNDTIMEO, SO_RCVTIMEO}) {
      setsockopt(socket, SOL_SOCKET, way, &limit, sizeof(limit));
    }
    // Loading a large memory may take any time, so silence counts only after the first word.
    for (std::optional<Clock::time_point> deadline; !deadline || Clock::now() < *deadline; ) {
      std::vector<std::shared_ptr<Frame>> outgoing;
      std::unique_lock lock(mutex_);
      if (stopping_) {return;}
      for (const auto & [kind, frame] : latest_) {
        if ((deadline || kind <= Kind::SETUP) && unsent_.erase(kind)) {outgoing.push_back(frame);}
      }
      lock.unlock();
      for (const auto & frame : outgoing) {
        if (!write(socket, *frame)) {return;}
      }
      pollfd events[] = {{socket, POLLIN, 0}, {doorbell_, POLLIN, 0}};
      poll(events, 2, 1000);
      if (eventfd_t rings; events[1].revents) {eventfd_read(doorbell_, &rings);}
      if (!events[0].revents) {continue;}
      Frame frame;
      if (!read(socket, frame)) {return;}
      deadline = Clock::now() + SILENCE;
      lock.lock();
      if (frame.kind == Kind::HANDOVER) {
        patience_ = std::chrono::duration<double>(frame.numbers.at(0));
        latest_[Kind::HANDOVER] = std::make_shared<Frame>(std::move(frame));
      } else {
        answer_ = std::move(frame);
      }
      heard_.notify_all();
    }
  }

  std::vector<std::string> command_;
  const std::function<void(std::string)> warn_;
  const int doorbell_ = eventfd(0, EFD_CLOEXEC);
  pid_t child_ = 0;
  std::mutex mutex_;
  std::condition_variable heard_;
  std::map<Kind, std::shared_ptr<Frame>> latest_;
  std::set<Kind> unsent_;
  std::optional<Frame> answer_;
  std::chrono::duration<double> patience_{0};  // for an answer; zero until it was first ready
  uint32_t requests_ = 0;
  bool stopping_ = false;
  std::thread supervisor_{[this] {supervise();}};
};

}  // namespace ricci_planner_ros
