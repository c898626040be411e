#include "harness/state/known_sites.h"

#include "common/hash.h"

struct known_site {
    struct stack stack;
    uint64_t fingerprint;
};

static uint64_t fingerprint_of(const struct site_record *record)
{
    uint64_t hash = hash_mix(hash_mix(record->call, record->class), record->enclosing);

    hash = hash_bytes(hash, &record->answer, sizeof record->answer);
    return hash_bytes(hash, record->frames, record->frame_count * sizeof *record->frames);
}

static const char *key_of(uint32_t process, uint32_t offset)
{
    return format("%u %u", process, offset);
}

void known_sites_add(struct known_sites *sites, uint32_t process, uint32_t offset,
                     const struct site_record *record, const struct stack *stack)
{
    const char *key = key_of(process, offset);
    struct known_site *site = NEW(struct known_site);

    *site = (struct known_site){*stack, fingerprint_of(record)};
    sites->count += !table_get(&sites->table, key);
    table_set(&sites->table, key, site);
}

const struct stack *known_sites_stack(const struct known_sites *sites, uint32_t process,
                                      uint32_t offset)
{
    const struct known_site *site = table_get(&sites->table, key_of(process, offset));

    return site ? &site->stack : NULL;
}

bool known_sites_recognise(const struct known_sites *sites, uint32_t process, uint32_t offset,
                           const struct site_record *record)
{
    const struct known_site *site = table_get(&sites->table, key_of(process, offset));

    return !site || site->fingerprint == fingerprint_of(record);
}
