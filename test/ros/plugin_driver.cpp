// Drives the plugin's PlannerProcess from lines of text: plugin_driver SETUP COMMAND...
// A frame is a file of its kind, a count of numbers and the numbers, then one space and its bytes.

#include <fstream>
#include <iostream>
#include <iterator>
#include <sstream>

#include "planner_process.hpp"

using namespace ricci_planner_ros;

Frame load(const std::string & path)
{
  std::ifstream file(path, std::ios::binary);
  unsigned kind, count;
  file >> kind >> count;
  Frame frame{Kind(kind), std::vector<double>(count)};
  for (auto & number : frame.numbers) {file >> number;}
  file.get();
  frame.bytes.assign(std::istreambuf_iterator<char>(file), {});
  return frame;
}

int main(int count, char ** words)
{
  try {
    PlannerProcess process({words + 2, words + count}, [](auto text) {std::cerr << text << '\n';});
    process.start(load(words[1]));
    std::cout << "ready" << std::endl;
    std::cout.precision(17);
    double cancel_after;  // s
    for (std::string path; std::cin >> cancel_after >> path; std::cout << std::endl) {
      auto frame = load(path);
      if (frame.kind != Kind::REQUEST) {
        process.tell(frame);
        continue;
      }
      const auto due = std::chrono::steady_clock::now() + std::chrono::duration<double>(cancel_after);
      const auto answer = process.ask(frame.numbers, [&] {return std::chrono::steady_clock::now() > due;});
      if (answer) {
        for (auto number : answer->numbers) {std::cout << number << ' ';}
        std::cout << '|' << answer->bytes;
      }
    }
  } catch (const std::runtime_error & error) {
    std::cout << error.what() << std::endl;
    return 1;
  }
}
