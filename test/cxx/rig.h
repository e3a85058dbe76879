/* A device for a test, and short ways to use it through Intel's classes. A failed step fails the test. */
#pragma once

#include "support/device_name.h"

#include <cm_rt.h>

extern "C" {
#include "support/cisa_writer.h"
#include "support/test.h"
}

#include <algorithm>
#include <array>
#include <fstream>
#include <string>
#include <type_traits>
#include <vector>

using Bytes = std::vector<BYTE>;
using Dwords = std::vector<UINT>;

inline constexpr std::array all_platforms = {"bdw", "skl", "icl", "tgl"};

#define assert_status(call, expected)                                                                        \
    do {                                                                                                     \
        int status_of_call = (call);                                                                         \
        if (status_of_call != (expected))                                                                    \
            fail_msg("%s gave %s (last error: %s)", #call, cm_status_name(status_of_call), cm_last_error()); \
    } while (0)
#define assert_ok(call) assert_status(call, CM_SUCCESS)
#define assert_refused(call, expected, words)    \
    do {                                         \
        assert_status(call, expected);           \
        assert_contains(cm_last_error(), words); \
    } while (0)

/* No byte is 0, and no two rows of a likely length are alike. */
inline Bytes pattern(size_t size, unsigned seed = 0)
{
    Bytes bytes(size);
    for (size_t i = 0; i < size; i++)
        bytes[i] = static_cast<BYTE>(1 + (i + i / 251 + seed) % 255);
    return bytes;
}

template <class Value> BYTE *bytes_of(std::vector<Value> &values)
{
    return reinterpret_cast<BYTE *>(values.data());
}

template <class Surface> SurfaceIndex *index_of(Surface *surface)
{
    SurfaceIndex *index = nullptr;
    assert_ok(surface->GetIndex(index));
    return index;
}

template <class Surface> Bytes read(Surface *surface, size_t size)
{
    Bytes bytes(size);
    assert_ok(surface->ReadSurface(bytes.data(), nullptr, size));
    return bytes;
}

inline Dwords read_dwords(CmBuffer *buffer, size_t count)
{
    Dwords dwords(count);
    assert_ok(buffer->ReadSurface(bytes_of(dwords), nullptr, 4 * count));
    return dwords;
}

/* An argument is a surface, a sampler, an index or a value; nullptr leaves it as it is. */
template <class Value> void set_argument(CmKernel *kernel, UINT index, Value value)
{
    if constexpr (std::is_same_v<Value, SurfaceIndex *> || std::is_same_v<Value, SamplerIndex *>)
        assert_ok(kernel->SetKernelArg(index, sizeof *value, value));
    else if constexpr (std::is_pointer_v<Value>)
        set_argument(kernel, index, index_of(value));
    else if constexpr (!std::is_null_pointer_v<Value>)
        assert_ok(kernel->SetKernelArg(index, sizeof value, &value));
}

/* Empty if there is no such file. */
inline Bytes file_bytes(const std::string &path)
{
    std::ifstream file(path, std::ios::binary | std::ios::ate);
    Bytes bytes(file ? static_cast<size_t>(file.tellg()) : 0);
    file.seekg(0).read(reinterpret_cast<char *>(bytes.data()), static_cast<std::streamsize>(bytes.size()));
    return bytes;
}

inline Bytes test_program(const std::string &name)
{
    return file_bytes(TEST_KERNEL_DIR "/" + name + ".isa");
}

/* A kernel named "k" that can be loaded on Gen9, but not run. */
inline cisa_kernel hollow_kernel()
{
    static const BYTE code[16] = {};
    cisa_kernel kernel = {};
    kernel.name = "k";
    kernel.binaries[0] = {5, code, sizeof code};
    return kernel;
}

inline Bytes program_of(const cisa_kernel &kernel)
{
    size_t size;
    uint8_t *written = cisa_write(3, 6, &kernel, 1, &size);
    Bytes bytes(written, written + size);
    free(written);
    return bytes;
}

class Rig
{
public:
    CmDevice *device = nullptr;
    CmQueue *queue = nullptr;

    explicit Rig(const char *platform = "skl", UINT option = CM_DEVICE_CREATE_OPTION_DEFAULT)
    {
        UINT version;
        setenv("CM_DEVICE", device_name((std::string("virtual:") + platform).c_str()), 1);
        assert_ok(CreateCmDevice(device, version, nullptr, option));
        assert_ok(device->CreateQueue(queue));
    }
    /* From a VADisplay or a CmDriverContext. */
    template <class Origin> explicit Rig(Origin *origin)
    {
        UINT version;
        assert_ok(CreateCmDevice(device, version, origin));
        assert_ok(device->CreateQueue(queue));
    }
    Rig(const Rig &) = delete;
    ~Rig()
    {
        release();
        DestroyCmDevice(device);
        std::for_each(allocations.begin(), allocations.end(), CM_ALIGNED_FREE);
    }

    UINT cap(CM_DEVICE_CAP_NAME name)
    {
        UINT value = 0;
        size_t size = sizeof value;
        assert_ok(device->GetCaps(name, size, &value));
        return value;
    }

    cm_device_stats stats()
    {
        auto counts = cm_cxx::sized<cm_device_stats>();
        assert_ok(cm_device_get_stats(cm_handle(device), &counts));
        return counts;
    }

    /* Zeroed pages that outlive the device. */
    template <class Value = BYTE> Value *pages(size_t bytes = 4096)
    {
        bytes = (bytes + 4095) / 4096 * 4096;
        allocations.push_back(CM_ALIGNED_MALLOC(bytes, 4096));
        return static_cast<Value *>(memset(allocations.back(), 0, bytes));
    }

    CmBuffer *buffer(Dwords contents)
    {
        CmBuffer *made = nullptr;
        assert_ok(device->CreateBuffer(4 * static_cast<UINT>(contents.size()), made));
        assert_ok(made->WriteSurface(bytes_of(contents), nullptr));
        return made;
    }

    CmSurface2D *surface(UINT width, UINT height, CM_SURFACE_FORMAT format, const Bytes &contents = {})
    {
        CmSurface2D *made = nullptr;
        assert_ok(device->CreateSurface2D(width, height, format, made));
        if (!contents.empty())
            assert_ok(made->WriteSurface(contents.data(), nullptr, contents.size()));
        return made;
    }

    CmThreadSpace *space(UINT width, UINT height)
    {
        CmThreadSpace *made = nullptr;
        assert_ok(device->CreateThreadSpace(width, height, made));
        return made;
    }

    CmThreadGroupSpace *groups(UINT threads, UINT count)
    {
        CmThreadGroupSpace *made = nullptr;
        assert_ok(device->CreateThreadGroupSpace(threads, 1, count, 1, made));
        return made;
    }

    CmProgram *program(const Bytes &code)
    {
        CmProgram *made = nullptr;
        assert_ok(device->LoadProgram(code.data(), static_cast<UINT>(code.size()), made, "nojitter"));
        return made;
    }

    /* One of test/kernels, with its first arguments set. */
    template <class... Arguments> CmKernel *kernel(const char *name, Arguments... arguments)
    {
        CmKernel *made = nullptr;
        assert_ok(device->CreateKernel(program(test_program(name)), name, made));
        [[maybe_unused]] UINT index = 0;
        (set_argument(made, index++, arguments), ...);
        return made;
    }

    /* nullptr stands for a sync. */
    CmTask *task(std::initializer_list<CmKernel *> kernels)
    {
        CmTask *made = nullptr;
        assert_ok(device->CreateTask(made));
        for (CmKernel *step : kernels)
            assert_ok(step ? made->AddKernel(step) : made->AddSync());
        return made;
    }

    CmEvent *enqueue(CmTask *work, CmThreadSpace *threads = nullptr)
    {
        CmEvent *event = nullptr;
        assert_ok(queue->Enqueue(work, event, threads));
        return event;
    }

    void run(CmKernel *work, CmThreadSpace *threads = nullptr)
    {
        finish(enqueue(task({work}), threads));
    }

    static void finish(CmEvent *event)
    {
        assert_ok(event->WaitForTaskFinished(60000));
    }

    /* Starts a task that keeps the GPU busy until release(). */
    CmEvent *hold()
    {
        CmBufferUP *shared = nullptr;
        flag = pages<UINT>();
        assert_ok(device->CreateBufferUP(4, flag, shared));
        return enqueue(task({kernel("await", shared)}), space(1, 1));
    }

    void release()
    {
        if (flag)
            __atomic_store_n(flag, 1, __ATOMIC_RELEASE);
    }

private:
    UINT *flag = nullptr;
    std::vector<void *> allocations;
};
