faults: [{call: alloc, nth: 2}]
