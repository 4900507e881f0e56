// RUN: dsp6 --disable=unroll
struct node {
    struct node *next;
    int key;
    struct node *after;
};

// CHECK-LABEL: function link_before_key
// CHECK-COUNT-2: ld32
// CHECK: branch
// CHECK-NOT: ld32
struct node *link_before_key(struct node *node, int key)
{
    return node->key == key ? node : node->next;
}

// Nothing shows that the object goes on after its key.
// CHECK-LABEL: function link_after_key
// CHECK: ld32
// CHECK-NOT: ld32
// CHECK: branch
// CHECK: ld32
struct node *link_after_key(struct node *node, int key)
{
    return node->key == key ? node : node->after;
}

// CHECK-LABEL: function store_between
// CHECK: ld32
// CHECK-NOT: ld32
// CHECK: branch
// CHECK: st32
// CHECK: ld32
struct node *store_between(struct node *node, int key, struct node **link)
{
    if (node->key == key)
        return node;
    *link = 0;
    return node->next;
}

// CHECK-LABEL: function device
// CHECK: ld32
// CHECK-NOT: ld32
// CHECK: branch
// CHECK: ld32
struct node *device(volatile struct node *node, int key)
{
    return node->key == key ? 0 : node->next;
}
