# For server: once it has warmed up, the second request finds no room for its output.
# For your own, change the pattern, and put a client such as curl in the drive.
ready: listening on port (\d+)
drive:
  - bash
  - -c
  - |
    exec 3<>/dev/tcp/127.0.0.1/$CUFAULT_READY_1 || exit
    for request in 1 2 3; do
      echo $request >&3 && read -r reply <&3 || exit
      echo "request $request: $reply"
      [[ $reply == ok* ]] || exit
    done
faults:
  - call: cudaMalloc
    after: ready
    nth: 4
