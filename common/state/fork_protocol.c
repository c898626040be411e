#include "common/state/fork_protocol.h"

#include <string.h>
#include <sys/socket.h>

#define STREAMS_SIZE (3 * sizeof(int))

struct envelope {
    struct iovec content;
    struct msghdr message;
    _Alignas(struct cmsghdr) char control[CMSG_SPACE(STREAMS_SIZE)];
};

/* Returns the place for the streams. */
static struct cmsghdr *wrap(struct envelope *envelope, struct fork_request *request)
{
    *envelope = (struct envelope){
        .content = {request, sizeof *request},
        .message = {.msg_iov = &envelope->content,
                    .msg_iovlen = 1,
                    .msg_control = envelope->control,
                    .msg_controllen = sizeof envelope->control},
    };
    return (struct cmsghdr *)envelope->control;
}

bool fork_request_send(int socket, struct fork_request *request, const int streams[3])
{
    struct envelope envelope;
    struct cmsghdr *header = wrap(&envelope, request);

    header->cmsg_len = CMSG_LEN(STREAMS_SIZE);
    header->cmsg_level = SOL_SOCKET;
    header->cmsg_type = SCM_RIGHTS;
    memcpy(CMSG_DATA(header), streams, STREAMS_SIZE);
    return sendmsg(socket, &envelope.message, MSG_NOSIGNAL) == sizeof *request;
}

bool fork_request_receive(int socket, struct fork_request *request, int streams[3])
{
    struct envelope envelope;
    struct cmsghdr *header = wrap(&envelope, request);

    if (recvmsg(socket, &envelope.message, MSG_CMSG_CLOEXEC) != sizeof *request ||
        header->cmsg_len != CMSG_LEN(STREAMS_SIZE))
        return false;
    memcpy(streams, CMSG_DATA(header), STREAMS_SIZE);
    return true;
}
