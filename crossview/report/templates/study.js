const nounLink = (community, noun) => inLanguage("span", community, noun);
const topicShares = () => null;
