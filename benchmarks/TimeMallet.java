import cc.mallet.topics.ParallelTopicModel;
import cc.mallet.types.*;
import java.nio.file.*;
import java.util.logging.Level;

/** Arguments: file (a document a line), topics, alpha, beta, threads, untimed sweeps, timed sweeps. */
public class TimeMallet {
    public static void main(String[] arguments) throws Exception {
        Alphabet words = new Alphabet();
        InstanceList documents = new InstanceList(words, null);
        for (String line : Files.readAllLines(Path.of(arguments[0]))) {
            FeatureSequence tokens = new FeatureSequence(words);
            for (String word : line.split(" ")) tokens.add(word);
            documents.add(new Instance(tokens, null, null, null));
        }
        int topics = Integer.parseInt(arguments[1]);
        ParallelTopicModel.logger.setLevel(Level.OFF);
        ParallelTopicModel model = new ParallelTopicModel(
            topics, topics * Double.parseDouble(arguments[2]), Double.parseDouble(arguments[3]));
        model.setRandomSeed(1);
        model.setNumThreads(Integer.parseInt(arguments[4]));
        model.setOptimizeInterval(0);
        model.setTopicDisplay(0, 0);
        model.printLogLikelihood = false;
        model.addInstances(documents);
        model.setNumIterations(Integer.parseInt(arguments[5]));
        model.estimate();
        model.setNumIterations(Integer.parseInt(arguments[6]));
        long start = System.nanoTime();
        model.estimate();
        System.out.println((System.nanoTime() - start) / 1e9 + " " + model.modelLogLikelihood());
    }
}
