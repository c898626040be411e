/* The real libraries' wording for the statuses that programs print most. Others get their name. */
#ifndef CUFAULT_SIM_STATUS_TEXT_H
#define CUFAULT_SIM_STATUS_TEXT_H

static inline const char *status_text(unsigned status, const char *name)
{
    static const char *const texts[] = {"no error", "invalid argument", "out of memory",
                                        "initialization error", "driver shutting down"};

    return status < sizeof texts / sizeof *texts ? texts[status] : name;
}

#endif
