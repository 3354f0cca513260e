import java.io.BufferedReader;
import java.io.InputStreamReader;

/** The style of the first RERS challenges: boxed state, and errors after the rules. */
public class Early {
    static BufferedReader stdin = new BufferedReader(new InputStreamReader(System.in));
    private String[] inputs = {"A", "B", "C"};
    public Boolean a1 = true;
    public int a2 = 7;
    public String a3 = "e";

    public String calculateOutput(String input) {
        if ((a1 == true) && input.equals(inputs[0]) && a2 < 60) {
            a2 = ((a2 * 3) % 17) + a2;
            return "X";
        } else if (input.equals(inputs[1]) && a3.equals("e")) {
            a1 = !a1;
            return null;
        } else if (input.equals(inputs[2]) && !a1 && a2 < 60) {
            a1 = true;
            return "Y";
        }
        if (a2 >= 60) {
            throw new IllegalStateException("error_" + 4);
        }
        throw new IllegalArgumentException("no transition");
    }

    public static void main(String[] args) throws Exception {
        Early eca = new Early();
        String input;
        while ((input = stdin.readLine()) != null) {
            try {
                String output = eca.calculateOutput(input);
                if (output != null) System.out.println(output);
            } catch (IllegalArgumentException e) {
                System.out.println("Invalid input: " + e.getMessage());
            }
        }
    }
}
