image: {tag: "1.1"}
