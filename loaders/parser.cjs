// For bundlers, which must see what is required. They too put off running it until the call.
exports.loadParser = () => ({ parse: require("acorn").parse, analyze: require("eslint-scope").analyze });
