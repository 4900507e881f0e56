// RUN: small3 -O1 -S
// RUN: small3 -O1 -S --disable=port-selects => OFF
volatile int port;

// CHECK-LABEL: :procedure one_user
// CHECK: {{[?!]BOOL.[01] [^ ]+}} -> LSU.in2
// OFF-LABEL: :procedure one_user
// OFF: {{[?!]BOOL.[01] [^ ]+}} -> RF
// OFF-LABEL: :procedure two_users
void one_user(int test, int first, int second)
{
    port = test > 3 ? first : second;
}

// CHECK-LABEL: :procedure two_users
// CHECK: {{[?!]BOOL.[01] [^ ]+}} -> RF
int two_users(int test, int first, int second)
{
    return port = test > 3 ? first : second;
}
