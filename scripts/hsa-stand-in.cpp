// A stand-in for libhsa-runtime64 with one GPU that executes nothing, so that the real HIP runtime can launch
// kernels on a machine without one. STAND_IN_PROCESSOR names that GPU.
//
// It keeps the last dispatch packet, which holds what HIP granted. Nothing is ever freed.
#include <elf.h>
#include <hsa/hsa.h>
#include <hsa/hsa_ext_amd.h>
#include <sys/mman.h>

#include <cstdlib>
#include <cstring>
#include <map>
#include <string>

namespace {

constexpr hsa_status_t OK = HSA_STATUS_SUCCESS;
constexpr uint64_t MEMORY_BYTES = 1ull << 34;
constexpr uint64_t TICKS_PER_SECOND = 100'000'000;
constexpr size_t LARGEST_IMAGE = 1 << 24;
// In a kernel descriptor: where its properties lie, and the bit for a dynamic stack.
constexpr size_t PROPERTIES_OFFSET = 56;
constexpr int DYNAMIC_STACK_BIT = 11;

enum Agent : uint64_t { CPU = 1, GPU };
enum Pool : uint64_t { HOST_FINE = 1, HOST_ARGUMENTS, HOST_COARSE, DEVICE_MEMORY, DEVICE_LDS };

// HIP reads and writes ROCr's own fields, which follow the public ones.
struct Queue {
  hsa_queue_t visible;
  char reserved[512];
  uint64_t read, written;
};

// Laid out as amd_signal_t.
struct alignas(64) Signal {
  int64_t kind;
  volatile int64_t value;
  char reserved[48];
  // Set for a queue's doorbell.
  Queue *queue;
};

struct Symbol {
  char *address;
  size_t size;
};
using Executable = std::map<std::string, Symbol>;

hsa_kernel_dispatch_packet_t last_packet;

std::string processor() { return getenv("STAND_IN_PROCESSOR"); }

bool is_rdna() { return processor().size() == strlen("gfx1030"); }

Signal &signal_of(hsa_signal_t signal) { return *reinterpret_cast<Signal *>(signal.handle); }

Queue &queue_of(const hsa_queue_t *queue) { return *reinterpret_cast<Queue *>(const_cast<hsa_queue_t *>(queue)); }

template <class T> uint64_t handle_of(T *object) { return reinterpret_cast<uint64_t>(object); }

hsa_signal_t new_signal(int64_t value) { return {handle_of(new Signal{0, value, {}, nullptr})}; }

template <class T> hsa_status_t answer(void *out, const T &value) {
  memcpy(out, &value, sizeof value);
  return OK;
}

hsa_status_t answer_text(void *out, const std::string &text) {
  strcpy(static_cast<char *>(out), text.c_str());
  return OK;
}

hsa_status_t answer_zeros(void *out, size_t bytes) {
  memset(out, 0, bytes);
  return OK;
}

hsa_status_t query_host_address(const void *device, const void **host) { return answer(host, device); }

// Every packet is complete as soon as it is seen.
void drain(Queue &queue) {
  auto *packets = static_cast<hsa_kernel_dispatch_packet_t *>(queue.visible.base_address);
  for (; queue.read < queue.written; queue.read++) {
    const auto &packet = packets[queue.read % queue.visible.size];
    if ((packet.header & 0xff) == HSA_PACKET_TYPE_KERNEL_DISPATCH)
      last_packet = packet;
    if (packet.completion_signal.handle)
      signal_of(packet.completion_signal).value -= 1;
  }
}

char *load_segments(const char *file) {
  const auto &header = *reinterpret_cast<const Elf64_Ehdr *>(file);
  const auto *segments = reinterpret_cast<const Elf64_Phdr *>(file + header.e_phoff);
  char *image = static_cast<char *>(calloc(1, LARGEST_IMAGE));
  for (const auto *segment = segments; segment < segments + header.e_phnum; segment++)
    if (segment->p_type == PT_LOAD)
      memcpy(image + segment->p_vaddr, file + segment->p_offset, segment->p_filesz);
  return image;
}

void add_symbols(Executable &executable, const char *file, char *image) {
  const auto &header = *reinterpret_cast<const Elf64_Ehdr *>(file);
  const auto *sections = reinterpret_cast<const Elf64_Shdr *>(file + header.e_shoff);
  for (const auto *section = sections; section < sections + header.e_shnum; section++) {
    if (section->sh_type != SHT_DYNSYM)
      continue;
    const char *names = file + sections[section->sh_link].sh_offset;
    const auto *symbols = reinterpret_cast<const Elf64_Sym *>(file + section->sh_offset);
    for (const auto *symbol = symbols; symbol < symbols + section->sh_size / sizeof *symbol; symbol++)
      executable[names + symbol->st_name] = {image + symbol->st_value, symbol->st_size};
  }
}

} // namespace

extern "C" {

uint32_t stand_in_granted_bytes() { return last_packet.private_segment_size; }

uint32_t stand_in_lds_bytes() { return last_packet.group_segment_size; }

// The system and its agents.

hsa_status_t hsa_status_string(hsa_status_t, const char **text) { return answer<const char *>(text, "stand-in"); }

hsa_status_t hsa_system_get_info(hsa_system_info_t question, void *out) {
  return question == HSA_SYSTEM_INFO_TIMESTAMP_FREQUENCY ? answer(out, TICKS_PER_SECOND) : answer(out, false);
}

// HIP uses only the first function of the loader's table.
hsa_status_t hsa_system_get_major_extension_table(uint16_t, uint16_t, size_t bytes, void *table) {
  answer_zeros(table, bytes);
  return answer(table, &query_host_address);
}

hsa_status_t hsa_iterate_agents(hsa_status_t (*visit)(hsa_agent_t, void *), void *data) {
  visit({CPU}, data);
  return visit({GPU}, data);
}

hsa_status_t hsa_agent_get_info(hsa_agent_t agent, hsa_agent_info_t question, void *out) {
  switch (static_cast<int>(question)) {
  case HSA_AGENT_INFO_DEVICE:
    return answer(out, agent.handle == CPU ? HSA_DEVICE_TYPE_CPU : HSA_DEVICE_TYPE_GPU);
  case HSA_AGENT_INFO_NAME:
  case HSA_AMD_AGENT_INFO_PRODUCT_NAME:
    return answer_text(out, processor());
  case HSA_AMD_AGENT_INFO_UUID:
    return answer_text(out, "GPU-0000000000000001");
  case HSA_AGENT_INFO_PROFILE:
    return answer(out, HSA_PROFILE_BASE);
  case HSA_AMD_AGENT_INFO_COMPUTE_UNIT_COUNT:
  case HSA_AMD_AGENT_INFO_COOPERATIVE_COMPUTE_UNIT_COUNT:
    return answer<uint32_t>(out, 104);
  case HSA_AMD_AGENT_INFO_CACHELINE_SIZE:
    return answer<uint32_t>(out, 64);
  case HSA_AGENT_INFO_CACHE_SIZE:
    return answer<uint32_t[4]>(out, {16384, 16384, 16384, 16384});
  case HSA_AMD_AGENT_INFO_TIMESTAMP_FREQUENCY:
    return answer(out, TICKS_PER_SECOND);
  case HSA_AGENT_INFO_WORKGROUP_MAX_SIZE:
  case HSA_AGENT_INFO_QUEUE_MAX_SIZE:
    return answer<uint32_t>(out, 1024);
  case HSA_AGENT_INFO_WORKGROUP_MAX_DIM:
    return answer<uint16_t[3]>(out, {1024, 1024, 1024});
  case HSA_AGENT_INFO_VERSION_MAJOR:
  case HSA_AGENT_INFO_VERSION_MINOR:
    return answer<uint16_t>(out, 1);
  case HSA_AGENT_INFO_WAVEFRONT_SIZE:
    return answer<uint32_t>(out, is_rdna() ? 32 : 64);
  case HSA_AMD_AGENT_INFO_NUM_SIMDS_PER_CU:
    return answer<uint32_t>(out, is_rdna() ? 2 : 4);
  case HSA_AMD_AGENT_INFO_MAX_WAVES_PER_CU:
    return answer<uint32_t>(out, 32);
  case HSA_AMD_AGENT_INFO_MEMORY_AVAIL:
    return answer(out, MEMORY_BYTES);
  case HSA_AMD_AGENT_INFO_COOPERATIVE_QUEUES:
  case HSA_AMD_AGENT_INFO_SVM_DIRECT_HOST_ACCESS:
    return answer(out, false);
  case HSA_AGENT_INFO_EXTENSIONS:
    return answer_zeros(out, 128);
  case HSA_AMD_AGENT_INFO_HDP_FLUSH:
    return answer_zeros(out, sizeof(hsa_amd_hdp_flush_t));
  case HSA_AMD_AGENT_INFO_MEMORY_PROPERTIES:
    return answer_zeros(out, 8);
  default:
    // The rest are counts that no launch depends on. HIP divides by some.
    return answer<uint32_t>(out, 2);
  }
}

hsa_status_t hsa_agent_iterate_isas(hsa_agent_t, hsa_status_t (*visit)(hsa_isa_t, void *), void *data) {
  return visit({1}, data);
}

hsa_status_t hsa_isa_get_info_alt(hsa_isa_t, hsa_isa_info_t question, void *out) {
  std::string name = "amdgcn-amd-amdhsa--" + processor() + (is_rdna() ? "" : ":sramecc+:xnack-");
  if (question == HSA_ISA_INFO_NAME_LENGTH)
    return answer<uint32_t>(out, name.size());
  name.copy(static_cast<char *>(out), name.size());
  return OK;
}

// Memory.

hsa_status_t hsa_amd_agent_iterate_memory_pools(hsa_agent_t agent, hsa_status_t (*visit)(hsa_amd_memory_pool_t, void *),
                                                void *data) {
  for (Pool pool : {HOST_FINE, HOST_ARGUMENTS, HOST_COARSE, DEVICE_MEMORY, DEVICE_LDS})
    if ((pool >= DEVICE_MEMORY) == (agent.handle == GPU))
      visit({pool}, data);
  return OK;
}

hsa_status_t hsa_amd_memory_pool_get_info(hsa_amd_memory_pool_t pool, hsa_amd_memory_pool_info_t question, void *out) {
  switch (question) {
  case HSA_AMD_MEMORY_POOL_INFO_SEGMENT:
    return answer(out, pool.handle == DEVICE_LDS ? HSA_AMD_SEGMENT_GROUP : HSA_AMD_SEGMENT_GLOBAL);
  case HSA_AMD_MEMORY_POOL_INFO_GLOBAL_FLAGS:
    if (pool.handle == HOST_FINE)
      return answer<uint32_t>(out, HSA_AMD_MEMORY_POOL_GLOBAL_FLAG_FINE_GRAINED);
    if (pool.handle == HOST_ARGUMENTS)
      return answer<uint32_t>(out, HSA_AMD_MEMORY_POOL_GLOBAL_FLAG_FINE_GRAINED |
                                       HSA_AMD_MEMORY_POOL_GLOBAL_FLAG_KERNARG_INIT);
    return answer<uint32_t>(out, HSA_AMD_MEMORY_POOL_GLOBAL_FLAG_COARSE_GRAINED);
  case HSA_AMD_MEMORY_POOL_INFO_SIZE:
    return answer<size_t>(out, pool.handle == DEVICE_LDS ? 65536 : MEMORY_BYTES);
  default:
    // The granule and the alignment of allocations.
    return answer<size_t>(out, 4096);
  }
}

hsa_status_t hsa_amd_agent_memory_pool_get_info(hsa_agent_t, hsa_amd_memory_pool_t,
                                                hsa_amd_agent_memory_pool_info_t question, void *out) {
  if (question != HSA_AMD_AGENT_MEMORY_POOL_INFO_LINK_INFO)
    return answer<uint32_t>(out, 1);
  hsa_amd_memory_pool_link_info_t link{};
  link.link_type = HSA_AMD_LINK_INFO_TYPE_PCIE;
  link.atomic_support_32bit = link.atomic_support_64bit = true;
  return answer(out, link);
}

hsa_status_t hsa_amd_memory_pool_allocate(hsa_amd_memory_pool_t, size_t bytes, uint32_t, void **out) {
  return answer(out, mmap(nullptr, bytes, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0));
}

hsa_status_t hsa_memory_copy(void *to, const void *from, size_t bytes) {
  memcpy(to, from, bytes);
  return OK;
}

// Signals.

hsa_status_t hsa_signal_create(hsa_signal_value_t value, uint32_t, const hsa_agent_t *, hsa_signal_t *out) {
  return answer(out, new_signal(value));
}

hsa_status_t hsa_amd_signal_create(hsa_signal_value_t value, uint32_t, const hsa_agent_t *, uint64_t, hsa_signal_t *out) {
  return answer(out, new_signal(value));
}

hsa_signal_value_t hsa_signal_load_relaxed(hsa_signal_t signal) { return signal_of(signal).value; }

hsa_signal_value_t hsa_signal_wait_scacquire(hsa_signal_t signal, hsa_signal_condition_t, hsa_signal_value_t, uint64_t,
                                             hsa_wait_state_t) {
  return signal_of(signal).value;
}

void hsa_signal_silent_store_relaxed(hsa_signal_t signal, hsa_signal_value_t value) { signal_of(signal).value = value; }

void hsa_signal_add_relaxed(hsa_signal_t signal, hsa_signal_value_t value) { signal_of(signal).value += value; }

void hsa_signal_subtract_relaxed(hsa_signal_t signal, hsa_signal_value_t value) { signal_of(signal).value -= value; }

void hsa_signal_store_screlease(hsa_signal_t signal, hsa_signal_value_t value) {
  signal_of(signal).value = value;
  if (Queue *queue = signal_of(signal).queue)
    drain(*queue);
}

void hsa_signal_store_relaxed(hsa_signal_t signal, hsa_signal_value_t value) { hsa_signal_store_screlease(signal, value); }

// Queues.

hsa_status_t hsa_queue_create(hsa_agent_t, uint32_t packets, hsa_queue_type32_t,
                              void (*)(hsa_status_t, hsa_queue_t *, void *), void *, uint32_t, uint32_t,
                              hsa_queue_t **out) {
  auto *queue = new Queue();
  queue->visible.size = packets;
  queue->visible.base_address = calloc(packets, sizeof(hsa_kernel_dispatch_packet_t));
  queue->visible.doorbell_signal = new_signal(0);
  signal_of(queue->visible.doorbell_signal).queue = queue;
  return answer(out, &queue->visible);
}

uint64_t hsa_queue_add_write_index_screlease(const hsa_queue_t *queue, uint64_t packets) {
  uint64_t first = queue_of(queue).written;
  queue_of(queue).written += packets;
  return first;
}

uint64_t hsa_queue_load_read_index_relaxed(const hsa_queue_t *queue) { return queue_of(queue).read; }

uint64_t hsa_queue_load_read_index_scacquire(const hsa_queue_t *queue) { return queue_of(queue).read; }

uint64_t hsa_queue_load_write_index_relaxed(const hsa_queue_t *queue) { return queue_of(queue).written; }

// Code objects.

hsa_status_t hsa_code_object_reader_create_from_memory(const void *file, size_t, hsa_code_object_reader_t *out) {
  return answer(out, handle_of(file));
}

hsa_status_t hsa_executable_create_alt(hsa_profile_t, hsa_default_float_rounding_mode_t, const char *,
                                       hsa_executable_t *out) {
  return answer(out, handle_of(new Executable));
}

hsa_status_t hsa_executable_load_agent_code_object(hsa_executable_t executable, hsa_agent_t,
                                                   hsa_code_object_reader_t reader, const char *,
                                                   hsa_loaded_code_object_t *) {
  const char *file = reinterpret_cast<const char *>(reader.handle);
  add_symbols(*reinterpret_cast<Executable *>(executable.handle), file, load_segments(file));
  return OK;
}

hsa_status_t hsa_executable_get_symbol_by_name(hsa_executable_t executable, const char *name, const hsa_agent_t *,
                                               hsa_executable_symbol_t *out) {
  auto &symbols = *reinterpret_cast<Executable *>(executable.handle);
  auto found = symbols.find(name);
  return found == symbols.end() ? HSA_STATUS_ERROR_INVALID_SYMBOL_NAME : answer(out, handle_of(&found->second));
}

hsa_status_t hsa_executable_symbol_get_info(hsa_executable_symbol_t handle, hsa_executable_symbol_info_t question,
                                            void *out) {
  const auto &symbol = *reinterpret_cast<Symbol *>(handle.handle);
  switch (question) {
  case HSA_EXECUTABLE_SYMBOL_INFO_KERNEL_OBJECT:
  case HSA_EXECUTABLE_SYMBOL_INFO_VARIABLE_ADDRESS:
    return answer(out, symbol.address);
  case HSA_EXECUTABLE_SYMBOL_INFO_VARIABLE_SIZE:
    return answer<uint32_t>(out, symbol.size);
  case HSA_EXECUTABLE_SYMBOL_INFO_KERNEL_DYNAMIC_CALLSTACK:
    return answer<bool>(out, *reinterpret_cast<uint16_t *>(symbol.address + PROPERTIES_OFFSET) >> DYNAMIC_STACK_BIT & 1);
  default:
    return answer<uint32_t>(out, 0);
  }
}

} // extern "C"
