#include "inject/ledger/site_totals.h"

#include <stddef.h>

#include "common/rare.h"
#include "common/sizes.h"

static const struct object *holder_of(const struct object *object)
{
    return object_owner(object) ? object_owner(object) : object;
}

static void move_amount(struct amount *amount, const struct object *object, int sign)
{
    amount->count += object_owner(object) ? 0 : (uint64_t)sign;
    amount->bytes += (uint64_t)sign *
                     (object_owner(object) ? object_device_bytes(object) : object_bytes(object));
}

static void follow_peak(struct account *account, uint64_t time)
{
    uint64_t held = account_live(account).bytes;

    if (held > account->peak_bytes) {
        if (account->peak_bytes - account->trough_bytes > account->fall_bytes) {
            account->fall_bytes = account->peak_bytes - account->trough_bytes;
            account->fall_time = account->trough_at - account->peak_at;
        }
        account->peak_bytes = account->trough_bytes = held;
        account->peak_at = account->trough_at = time;
    } else if (held < account->trough_bytes) {
        account->trough_bytes = held;
        account->trough_at = time;
    }
}

static struct account *book(const struct object *object, int sign)
{
    struct account *account = holder_of(object)->account;

    if (!account)
        return NULL;
    move_amount(&account->left, object, sign);
    if (holder_of(object)->failures_before)
        move_amount(&account->late, object, sign);
    if (object->state == OBJECT_RECLAIMED)
        move_amount(&account->reclaimed, object, sign);
    return account;
}

static void book_at(const struct object *object, int sign, uint64_t time)
{
    struct account *account = book(object, sign);

    if (account)
        follow_peak(account, time);
}

void totals_add(const struct object *object, uint64_t time)
{
    book_at(object, 1, time);
}

void totals_remove(struct object *object, uint64_t time)
{
    struct ties *ties = object->ties;

    book_at(object, -1, time);
    if (!ties)
        return;
    if (ties->kept)
        move_amount(ties->kept, object, -1);
    if (ties->owner)
        LIST_REMOVE(ties, sibling);
    ties->owner = NULL;
}

void totals_reclaim(const struct object *object)
{
    struct account *account = holder_of(object)->account;

    if (account)
        move_amount(&account->reclaimed, object, 1);
}

void totals_adopt(struct object *object, struct object *handle, uint64_t time)
{
    struct account *account = book(object, -1);

    /* The peak moves with the object, or its own site would seem to have held it for a moment. */
    account->peak_bytes = beyond(account->peak_bytes, object_bytes(object));
    account->trough_bytes = beyond(account->trough_bytes, object_bytes(object));
    object->ties->owner = handle;
    LIST_INSERT_HEAD(&handle->ties->owned, object->ties, sibling);
    totals_add(object, time);
}

RARE void totals_disown(struct object *object, uint64_t time)
{
    totals_remove(object, time);
    if (object->references)
        totals_add(object, time);
}

void totals_strand(struct object *object, struct amount *kept)
{
    object->ties->kept = kept;
    move_amount(kept, object, 1);
}

void growth_sample(struct growth *growth, uint64_t iteration, struct growth_sample sample)
{
    struct amount live = sample.live;
    bool rose =
        live.bytes > growth->last.bytes || (sample.by_count && live.count > growth->last.count);
    bool thwarted = sample.failures > growth->failures && live.bytes == growth->last.bytes &&
                    sample.calls - growth->calls == sample.failures - growth->failures;

    if (iteration <= WARM_UP_ITERATIONS) {
        growth->warm = live;
    } else if (rose) {
        growth->rises++;
        growth->risen = live;
    } else if (thwarted) {
        growth->thwarted++;
    }
    if (rose || thwarted)
        growth->last_busy = iteration;
    growth->last = live;
    growth->calls = sample.calls;
    growth->failures = sample.failures;
}
