faults: [{call: alloc, nth: 99}]
