#include "inject/rules/followers.h"

#include "common/calls/calls.h"

/* The legacy default stream and the blocking streams of its context wait for each other. */
#define WAIT_FOR_EACH_OTHER (OPERATION_ON_LEGACY | OPERATION_ON_BLOCKING)

static struct following_stream stream_of(const struct operation_record *operation)
{
    return (struct following_stream){operation->stream, operation->context,
                                     operation->flags & WAIT_FOR_EACH_OTHER};
}

/* Returns true if the stream is behind the hold, as it was before or now is. */
static bool note_stream(struct followers *followers, struct following_stream own, bool follows)
{
    for (size_t i = 0; i < followers->stream_count; i++) {
        const struct following_stream *other = &followers->streams[i];

        if (other->id == own.id)
            return true;
        follows |=
            other->context == own.context && (other->flags | own.flags) == WAIT_FOR_EACH_OTHER;
    }
    if (follows && followers->stream_count < MOST_FOLLOWERS)
        followers->streams[followers->stream_count++] = own;
    return follows;
}

static uint64_t *find_event(struct followers *followers, uint64_t event)
{
    for (size_t i = 0; i < followers->event_count; i++)
        if (followers->events[i] == event)
            return &followers->events[i];
    return NULL;
}

/* Only an event's latest record counts. */
static void note_record(struct followers *followers, uint64_t event, bool follows)
{
    uint64_t *earlier = find_event(followers, event);

    if (earlier)
        *earlier = followers->events[--followers->event_count];
    if (follows && followers->event_count < MOST_FOLLOWERS)
        followers->events[followers->event_count++] = event;
}

void followers_add(struct followers *followers, const struct operation_record *operation)
{
    note_stream(followers, stream_of(operation), true);
}

bool followers_note(struct followers *followers, const struct operation_record *operation)
{
    enum stream_role role = call_stream_role(operation->call);

    if (role != ROLE_WORK && role != ROLE_RECORD && role != ROLE_WAIT_EVENT)
        return false;

    bool follows = note_stream(followers, stream_of(operation),
                               role == ROLE_WAIT_EVENT && find_event(followers, operation->event));
    if (role == ROLE_RECORD)
        note_record(followers, operation->event, follows);
    return follows;
}
