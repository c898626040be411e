# No status is forced. The pool leaves cuFFT enough to start planning, but not to finish, and the real
# library then reports CUFFT_INTERNAL_ERROR. The size suits a card whose context takes about 520 MiB.
memory:
  cap: 2GiB
