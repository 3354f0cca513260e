// Each method prints what a plausible misreading of Java would get wrong.
class Main {
    enum Colour {
        RED, GREEN, BLUE;

        final int rank = this.ordinal() + 1;
    }

    static class Node {
        final Node self = this;
        int value = 4;
    }

    static int pick(long value) { return 1; }
    static int pick(Integer value) { return 2; }
    static int take(int value) { return 3; }
    static int take(Integer value) { return 4; }

    static void valuesIsAFreshArray() {
        Colour[] own = Colour.values();
        own[0] = Colour.BLUE;
        System.out.println(own[0] + " " + Colour.values()[0]);
    }

    static void anAssignmentHasTheValueThatWasStored() {
        int[] cells = {0, 7, 9};
        System.out.println(cells[cells[0]] = 1);
    }

    static void wideningComesBeforeBoxing() {
        Integer boxed = 5;
        short small = 5;
        System.out.println(pick(5) + " " + pick(boxed) + " " + take(small) + " " + take(boxed));
    }

    static void aFinalFieldMayDependOnThis() {
        Node one = new Node(), two = new Node();
        two.value = 5;
        System.out.println(Colour.BLUE.rank + " " + one.self.value + " " + two.self.value);
    }

    public static void main(String[] args) {
        valuesIsAFreshArray();
        anAssignmentHasTheValueThatWasStored();
        wideningComesBeforeBoxing();
        aFinalFieldMayDependOnThis();
    }
}
