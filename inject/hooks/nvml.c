#include "inject/hooks/nvml.h"

#include <stdlib.h>
#include <string.h>

struct memory_answer nvml_answer(struct nvml_memory *memory)
{
    if (!memory)
        return (struct memory_answer){0};
    return (struct memory_answer){&memory->free, &memory->total, &memory->used, NULL};
}

struct memory_answer nvml_answer_v2(struct nvml_memory_v2 *memory)
{
    if (!memory)
        return (struct memory_answer){0};
    return (struct memory_answer){&memory->free, &memory->total, &memory->used, &memory->reserved};
}

bool nvml_uuid(nvml_device card, unsigned char uuid[16])
{
    static void *_Atomic cache;
    CUresult (*get)(nvml_device, char *, unsigned) = driver_find(&cache, "nvmlDeviceGetUUID");
    char text[96] = "";

    if (!get || get(card, text, sizeof text - 1) != CUDA_SUCCESS)
        return false;

    /* "GPU-" or "MIG-", then hexadecimal digits in groups. */
    const char *digits = text + strcspn(text, "-");
    for (int i = 0; i < 16; i++, digits += 2) {
        digits += *digits == '-';
        if (strspn(digits, "0123456789abcdefABCDEF") < 2)
            return false;
        uuid[i] = (unsigned char)strtoul((char[]){digits[0], digits[1], '\0'}, NULL, 16);
    }
    return true;
}
