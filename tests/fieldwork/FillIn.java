import java.io.File;
import java.time.LocalDate;
import org.javarosa.model.xform.XFormSerializingVisitor;
import org.javarosa.test.Scenario;

/** Fills a form in with Collect's own engine, and prints the submission. Selects take a choice's place. */
public class FillIn {
    public static void main(String[] arguments) throws Exception {
        Scenario form = Scenario.init(new File(arguments[0]));
        int next = 1;
        for (form.next(); !form.atTheEndOfForm(); form.next()) {
            if (!form.atQuestion()) continue;
            String answer = arguments[next++];
            if (answer.isEmpty()) continue;
            var choices = form.getFormEntryPromptAtIndex().getSelectChoices();
            Scenario.AnswerResult result;
            if (choices != null && !choices.isEmpty()) result = form.answer(choices.get(Integer.parseInt(answer)));
            else if (answer.matches("\\d{4}-\\d\\d-\\d\\d")) result = form.answer(LocalDate.parse(answer));
            else if (answer.matches("\\d+")) result = form.answer(Integer.parseInt(answer));
            else result = form.answer(answer);
            if (result != Scenario.AnswerResult.OK) throw new IllegalStateException(answer + ": " + result);
        }
        if (form.getValidationOutcome() != null) throw new IllegalStateException("The form is incomplete.");
        form.finalizeInstance();
        System.out.write(new XFormSerializingVisitor().serializeInstance(form.getFormDef().getMainInstance()));
        System.out.flush();
    }
}
