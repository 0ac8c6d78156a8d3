#pragma once

// The one place that knows the vendor's names for the runtime. Everything else says gpu::.

#include <cuda_runtime.h>

#include <cstddef>
#include <string>
#include <string_view>

namespace shakedown::gpu {

inline constexpr std::string_view runtime_name = "CUDA";

using Status = cudaError_t;
using RawStream = cudaStream_t;
using RawEvent = cudaEvent_t;
using RawGraph = cudaGraph_t;
using RawReplay = cudaGraphExec_t;
using Properties = cudaDeviceProp;

inline constexpr Status success = cudaSuccess;
inline constexpr Status not_ready = cudaErrorNotReady;
inline constexpr Status no_device = cudaErrorNoDevice;
inline constexpr Status out_of_memory = cudaErrorMemoryAllocation;

inline const char* describe(Status status) { return cudaGetErrorString(status); }
inline Status take_last_error() { return cudaGetLastError(); }

inline constexpr int built_runtime_version = CUDART_VERSION;
inline Status driver_version(int* version) { return cudaDriverGetVersion(version); }
inline Status runtime_version(int* version) { return cudaRuntimeGetVersion(version); }
inline std::string describe_version(int version) {
  return std::to_string(version / 1000) + "." + std::to_string(version % 1000 / 10);
}

inline Status count_devices(int* count) { return cudaGetDeviceCount(count); }
inline Status current_device(int* index) { return cudaGetDevice(index); }
inline Status set_device(int index) { return cudaSetDevice(index); }
inline Status get_properties(Properties* properties, int index) {
  return cudaGetDeviceProperties(properties, index);
}

inline bool computes_fp8(const Properties& properties) { return properties.major >= 9; }

inline Status memory_info(std::size_t* free, std::size_t* total) { return cudaMemGetInfo(free, total); }
inline Status allocate(void** memory, std::size_t bytes) { return cudaMalloc(memory, bytes); }
inline Status release(void* memory) { return cudaFree(memory); }
inline Status allocate_pinned(void** memory, std::size_t bytes) { return cudaMallocHost(memory, bytes); }
inline Status allocate_managed(void** memory, std::size_t bytes) { return cudaMallocManaged(memory, bytes); }
inline Status release_pinned(void* memory) { return cudaFreeHost(memory); }

inline Status priority_range(int* lowest, int* highest) {
  return cudaDeviceGetStreamPriorityRange(lowest, highest);
}
inline Status create_stream(RawStream* stream, int priority) {
  return cudaStreamCreateWithPriority(stream, cudaStreamNonBlocking, priority);
}
inline Status destroy_stream(RawStream stream) { return cudaStreamDestroy(stream); }
inline Status synchronize_stream(RawStream stream) { return cudaStreamSynchronize(stream); }
inline Status query_stream(RawStream stream) { return cudaStreamQuery(stream); }
inline Status enqueue_copy(void* to, const void* from, std::size_t bytes, RawStream stream) {
  return cudaMemcpyAsync(to, from, bytes, cudaMemcpyDefault, stream);
}
inline Status enqueue_fill(void* to, int value, std::size_t bytes, RawStream stream) {
  return cudaMemsetAsync(to, value, bytes, stream);
}
inline Status enqueue_call(RawStream stream, void (*function)(void*), void* argument) {
  return cudaLaunchHostFunc(stream, function, argument);
}

// Thread-local, because other threads go on calling the runtime for their own ranks.
inline Status begin_capture(RawStream stream) {
  return cudaStreamBeginCapture(stream, cudaStreamCaptureModeThreadLocal);
}
inline Status end_capture(RawStream stream, RawGraph* graph) { return cudaStreamEndCapture(stream, graph); }
inline Status destroy_graph(RawGraph graph) { return cudaGraphDestroy(graph); }
inline Status create_replay(RawReplay* replay, RawGraph graph) {
  return cudaGraphInstantiateWithFlags(replay, graph, 0);
}
inline Status destroy_replay(RawReplay replay) { return cudaGraphExecDestroy(replay); }
inline Status upload_replay(RawReplay replay, RawStream stream) { return cudaGraphUpload(replay, stream); }
inline Status enqueue_replay(RawReplay replay, RawStream stream) { return cudaGraphLaunch(replay, stream); }

inline Status create_event(RawEvent* event) { return cudaEventCreate(event); }
inline Status destroy_event(RawEvent event) { return cudaEventDestroy(event); }
inline Status record_event(RawEvent event, RawStream stream) { return cudaEventRecord(event, stream); }
inline Status wait_event(RawStream stream, RawEvent event) { return cudaStreamWaitEvent(stream, event, 0); }
inline Status query_event(RawEvent event) { return cudaEventQuery(event); }
inline Status synchronize_event(RawEvent event) { return cudaEventSynchronize(event); }
inline Status milliseconds_between(float* elapsed, RawEvent start, RawEvent end) {
  return cudaEventElapsedTime(elapsed, start, end);
}

}  // namespace shakedown::gpu
