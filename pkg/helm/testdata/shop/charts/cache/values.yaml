{size: 1, port: {number: 6379}}
