// The scheduler moves accesses between iterations, so an answer must hold between any two times in a call.
// Nothing here compares two addresses, therefore. Accesses share a class only if LLVM would be asked the very
// same question about them: they have the same underlying objects, tags and direction, and reach the same
// bytes of their object over all iterations. Two classes are apart only if one of these holds:
// - BasicAA, in its mode for different iterations, parts every object of one from every object of the other;
// - GlobalStatus finds that a variable's address never leaves it, and the other pointer came from outside;
// - they lie in one object that never moves, and scalar evolution gives them disjoint ranges;
// - their scopes part them, and no such scope is opened more than once in a call, unless at a barrier;
// - their types part them, and a store comes before a load. A store gives allocated memory a new type
//   (C11 6.5), so it can overwrite what any earlier access used.
#include "shim/alias_analysis.hpp"

#include <llvm/ADT/SCCIterator.h>
#include <llvm/Analysis/BasicAliasAnalysis.h>
#include <llvm/Analysis/BlockFrequencyInfo.h>
#include <llvm/Analysis/BranchProbabilityInfo.h>
#include <llvm/Analysis/ScopedNoAliasAA.h>
#include <llvm/Analysis/TypeBasedAliasAnalysis.h>
#include <llvm/Analysis/ValueTracking.h>
#include <llvm/IR/InstIterator.h>
#include <llvm/IR/IntrinsicInst.h>
#include <llvm/Transforms/Utils/GlobalStatus.h>

#include <map>

using namespace llvm;

namespace shim
{
// The matrix is square, so new classes get coarser as they get many: first they lose their ranges, then
// objects that are only pointers of unknown origin, then all objects.
constexpr size_t RANGE_CLASS_LIMIT = 200, POINTER_CLASS_LIMIT = 300, OBJECT_CLASS_LIMIT = 440,
                 CLASS_LIMIT = 500;
constexpr size_t OBJECT_LIMIT = 8;

AliasClasses::AliasClasses(Function &function, Analyses &analyses, HiddenVariables &hidden)
    : function(function), analyses(analyses), hidden(hidden), classes(1)
{
    for (auto component = scc_begin(&function); !component.isAtEnd(); ++component)
        if (component.hasCycle())
            for (BasicBlock *block : *component) {
                repeated_blocks.insert(block);
                bool is_at_barrier = false;
                for (Instruction &instruction : *block) {
                    auto *opening = dyn_cast<NoAliasScopeDeclInst>(&instruction);
                    if (!opening)
                        is_at_barrier = instruction.hasMetadata(SCOPE_BARRIER);
                    else if (!is_at_barrier)
                        repeated_scopes.insert(opening->getScopeList()->getOperand(0).get());
                }
            }
}

uint32_t AliasClasses::count() const
{
    return classes.size();
}

bool AliasClasses::has_one_address(const Value *object) const
{
    auto *source = dyn_cast<Instruction>(object);
    return source ? !repeated_blocks.contains(source->getParent()) : isa<GlobalVariable, Argument>(object);
}

// Returns whether it found a range.
bool AliasClasses::bound(Class &access_class, const Access &access)
{
    const Value *object = access_class.objects[0];
    if (!has_one_address(object) || object->getType() != access.pointer->getType())
        return false;
    ScalarEvolution &evolution = analyses.evolution;
    const SCEV *distance = evolution.getMinusSCEV(evolution.getSCEV(const_cast<Value *>(access.pointer)),
                                                  evolution.getSCEV(const_cast<Value *>(object)));
    if (isa<SCEVCouldNotCompute>(distance))
        return false;
    ConstantRange range = evolution.getSignedRange(distance);
    constexpr int64_t REACH = 1 << 28; // beyond this, addresses might wrap
    if (range.isEmptySet() || range.getSignedMin().getSExtValue() < -REACH ||
        range.getSignedMax().getSExtValue() > REACH)
        return false;
    access_class.begin = range.getSignedMin().getSExtValue() + access.offset_bytes;
    access_class.end = range.getSignedMax().getSExtValue() + access.offset_bytes + int64_t(access.size_bytes);
    return true;
}

// Returns 0 if the class is new, and there are `limit` already.
uint32_t AliasClasses::find_or_add(const Class &wanted, size_t limit)
{
    for (uint32_t index = 1; index < classes.size(); index++) {
        const Class &known = classes[index];
        if (known.begin == wanted.begin && known.end == wanted.end && known.stores == wanted.stores &&
            known.tags == wanted.tags && known.objects == wanted.objects)
            return index;
    }
    if (classes.size() >= limit)
        return 0;
    classes.push_back(wanted);
    return classes.size() - 1;
}

uint32_t AliasClasses::classify(const Access &access, const Value *&object)
{
    Class wanted;
    wanted.stores = access.stores;
    wanted.tags.TBAA = access.tags.TBAA;
    wanted.tags.NoAlias = access.tags.NoAlias;
    if (access.tags.Scope && none_of(access.tags.Scope->operands(), [&](const MDOperand &scope) {
            return repeated_scopes.contains(scope.get());
        }))
        wanted.tags.Scope = access.tags.Scope;

    getUnderlyingObjects(access.pointer, wanted.objects, nullptr, 0);
    object = wanted.objects.size() == 1 ? wanted.objects[0] : nullptr;
    if (Class bounded = wanted; object && bound(bounded, access))
        if (uint32_t found = find_or_add(bounded, RANGE_CLASS_LIMIT))
            return found;
    if (wanted.objects.size() <= OBJECT_LIMIT)
        if (uint32_t found =
                find_or_add(wanted, all_of(wanted.objects, isIdentifiedObject) ? OBJECT_CLASS_LIMIT
                                                                               : POINTER_CLASS_LIMIT))
            return found;
    wanted.objects.clear();
    return find_or_add(wanted, CLASS_LIMIT);
}

uint32_t AliasClasses::classify(const Instruction &load_or_store)
{
    const Value *object = nullptr;
    return classify({getLoadStorePointerOperand(&load_or_store), 0,
                     function.getDataLayout().getTypeStoreSize(getLoadStoreType(&load_or_store)),
                     load_or_store.getAAMetadata(), isa<StoreInst>(load_or_store)},
                    object);
}

void AliasClasses::classify_hottest()
{
    auto is_access = [](const Instruction &instruction) { return isa<LoadInst, StoreInst>(instruction); };
    if (size_t(count_if(instructions(function), is_access)) < RANGE_CLASS_LIMIT)
        return;
    BranchProbabilityInfo probabilities(function, analyses.loops);
    BlockFrequencyInfo frequencies(function, probabilities, analyses.loops);
    std::multimap<BlockFrequency, const BasicBlock *, std::greater<>> blocks;
    for (const BasicBlock &block : function)
        blocks.emplace(frequencies.getBlockFreq(&block), &block);
    for (const BasicBlock *block : make_second_range(blocks))
        for (const Instruction &access : make_filter_range(*block, is_access))
            if (classes.size() < RANGE_CLASS_LIMIT)
                classify(access);
}

// Whether it is a variable whose address is never stored, passed or turned into a number.
bool AliasClasses::is_hidden(const Value *object)
{
    auto *variable = dyn_cast<GlobalVariable>(object);
    if (!variable || !variable->hasLocalLinkage())
        return false;
    auto [entry, is_new] = hidden.try_emplace(object, false);
    GlobalStatus status;
    if (is_new)
        entry->second = !GlobalStatus::analyzeGlobal(variable, status);
    return entry->second;
}

// A front end's promise that a load reads nothing that was stored earlier in this call.
static bool reads_no_store(const AAMDNodes &tags)
{
    return tags.Scope && any_of(tags.Scope->operands(), [](const MDOperand &scope) {
               return cast<MDNode>(scope)->getOperand(0).equalsStr("tta.reads_no_store");
           });
}

static bool comes_from_outside(const Value *pointer)
{
    return isa<Argument, LoadInst>(pointer) || (isa<CallInst>(pointer) && !isa<IntrinsicInst>(pointer));
}

std::vector<uint8_t> AliasClasses::matrix()
{
    BasicAAResult basic(function.getDataLayout(), function, analyses.library, analyses.assumptions,
                        &analyses.dominators);
    TypeBasedAAResult types(false);
    ScopedNoAliasAAResult scopes;
    AAResults results(analyses.library);
    results.addAAResult(basic);
    BatchAAResults by_object(results);
    by_object.enableCrossIterationMode();
    SimpleAAQueryInfo query(results);

    auto objects_meet = [&](const Value *left, const Value *right) {
        if (left == right)
            return true;
        if ((is_hidden(left) && comes_from_outside(right)) || (is_hidden(right) && comes_from_outside(left)))
            return false;
        return !by_object.isNoAlias(MemoryLocation::getBeforeOrAfter(left),
                                    MemoryLocation::getBeforeOrAfter(right));
    };
    auto tags_part = [&](auto &analysis, const Class &left, const Class &right) {
        return analysis.alias(MemoryLocation::getBeforeOrAfter(nullptr, left.tags),
                              MemoryLocation::getBeforeOrAfter(nullptr, right.tags), query,
                              nullptr) == AliasResult::NoAlias;
    };
    auto bytes_meet = [&](const Class &left, const Class &right) {
        if (tags_part(scopes, left, right))
            return false;
        if (left.objects.empty() || right.objects.empty())
            return true;
        if (left.objects == right.objects && (left.end <= right.begin || right.end <= left.begin))
            return false;
        return any_of(left.objects, [&](const Value *one) {
            return any_of(right.objects, [&](const Value *other) { return objects_meet(one, other); });
        });
    };

    size_t size = classes.size();
    std::vector<uint8_t> meets(size * size, true);
    for (size_t store = 1; store < size; store++)
        for (size_t other = 1; other < size && classes[store].stores; other++) {
            const Class &first = classes[store], &second = classes[other];
            if (second.stores && other >= store)
                continue;
            bool meet = bytes_meet(first, second);
            meets[other * size + store] = meet;
            meets[store * size + other] =
                meet && (second.stores || (!tags_part(types, first, second) && !reads_no_store(second.tags)));
        }
    return meets;
}
} // namespace shim
