import java.io.File;
import org.javarosa.core.model.data.helper.Selection;
import org.javarosa.test.Scenario;

/** Types each size in turn in Collect's own engine, and prints what the next question then has selected. */
public class ChangeSize {
    public static void main(String[] arguments) throws Exception {
        Scenario form = Scenario.init(new File(arguments[0]));
        form.answer("/data/consent", "yes");
        for (int next = 1; next < arguments.length; next++) {
            form.answer("/data/size", Integer.parseInt(arguments[next]));
            form.next();
            var prompt = form.getFormEntryPromptAtIndex();
            prompt.getSelectChoices();
            System.out.println("shows " + ((Selection) prompt.getAnswerValue().getValue()).getValue());
        }
    }
}
