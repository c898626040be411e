"""The stand-in has only the default stream, and no work on it."""


class Stream:
    def synchronize(self):
        pass


def get_current_stream():
    return Stream()
