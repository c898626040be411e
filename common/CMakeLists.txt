add_library(common STATIC calls/calls.c calls/statuses.c proc.c state/cards.c state/run.c)
set_target_properties(common PROPERTIES C_VISIBILITY_PRESET hidden)
